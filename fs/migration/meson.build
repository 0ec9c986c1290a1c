# Upgrades a store from an older format.
module = {
    'public': ['migration.h'],
    'sources': files(
        'manifest.c',
        'migration.c',
        'revisions.c',
        'transactions.c',
    ),
}
