# The change list of an image, its patches and partial commits, and which files are build outputs.
module = {
    'public': ['baselines.h', 'derived.h', 'list.h', 'outputs.h', 'part.h'],
    'sources': files(
        'baselines.c',
        'derived.c',
        'list.c',
        'outputs.c',
        'part.c',
        'patch.c',
        'select.c',
        'similar.c',
    ),
}
