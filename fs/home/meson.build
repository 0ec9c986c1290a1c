# Decides which of the host's files a job sees: the system, settings, toolchains and caches.
module = {
    'public': ['agents.h', 'caches.h', 'home.h', 'visibility.h'],
    'sources': files(
        'agents.c',
        'caches.c',
        'named.c',
        'places.c',
        'set_up.c',
        'settings.c',
        'system.c',
        'toolchains.c',
        'visibility.c',
    ),
}
