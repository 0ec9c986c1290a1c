module = {
    'public': ['editor.h', 'foreign.h', 'image.h', 'job_tree.h', 'sqlite.h', 'tree.h'],
    'sources': files(
        'content.c',
        'editor.c',
        'extras.c',
        'foreign.c',
        'image.c',
        'job_tree.c',
        'links.c',
        'sqlite.c',
        'store.c',
        'tree.c',
    ),
}
