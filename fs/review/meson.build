module = {
    'public': ['review.h'],
    'sources': files(
        'digest.c',
        'learn.c',
        'learned_rules.c',
        'outside.c',
        'repositories.c',
        'review.c',
    ),
}
