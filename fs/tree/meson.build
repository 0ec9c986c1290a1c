# The image: a transaction's changes as a tree in memory, and ways to read, edit and store it.
module = {
    'public': [
        'content.h',
        'editor.h',
        'foreign.h',
        'image.h',
        'job_tree.h',
        'sqlite.h',
        'tree.h',
    ],
    'sources': files(
        'content.c',
        'editor.c',
        'extras.c',
        'foreign.c',
        'image.c',
        'job_tree.c',
        'links.c',
        'load.c',
        'rebase.c',
        'restage.c',
        'sqlite.c',
        'store.c',
        'tree.c',
    ),
}
