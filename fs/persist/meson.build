module = {
    'public': ['persist.h'],
    'sources': files(
        'database.c',
        'merge.c',
        'migrate.c',
        'missing.c',
        'places.c',
        'prepare.c',
        'rows.c',
        'save.c',
        'settings.c',
    ),
}
