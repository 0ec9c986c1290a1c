module = {
    'public': ['agents.h', 'caches.h', 'home.h', 'visibility.h'],
    'sources': files(
        'agents.c',
        'caches.c',
        'named.c',
        'places.c',
        'settings.c',
        'system.c',
        'toolchains.c',
        'visibility.c',
    ),
}
