# The reasons that stop a commit until a person approves, and learning a policy from the log.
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
