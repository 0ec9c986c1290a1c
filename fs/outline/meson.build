# Arranges a change list for a person, by folding what git, builds and dpkg wrote in bulk.
module = {
    'public': [],
    'sources': files(
        'files.c',
        'gitdirs.c',
        'ignored.c',
        'outline.c',
        'packages.c',
    ),
}
