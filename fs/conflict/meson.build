# Finds and resolves the conflicts between an image and the workspace: step 2 of a commit.
module = {
    'public': ['survivors.h', 'validation.h'],
    'sources': files(
        'busy.c',
        'compare.c',
        'database.c',
        'find.c',
        'judge.c',
        'kin.c',
        'merge.c',
        'repositories.c',
        'resolve.c',
        'result.c',
        'settle.c',
        'survivors.c',
        'trees.c',
        'validation.c',
    ),
}
