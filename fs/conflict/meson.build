module = {
    'public': ['survivors.h', 'validation.h'],
    'sources': files(
        'busy.c',
        'database.c',
        'find.c',
        'judge.c',
        'merge.c',
        'repositories.c',
        'result.c',
        'settle.c',
        'survivors.c',
        'trees.c',
        'validation.c',
    ),
}
