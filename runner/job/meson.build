module = {
    'public': [],
    'sources': files(
        'backstop.c',
        'check.c',
        'commit.c',
        'job.c',
        'leftovers.c',
        'outcome.c',
        'plan.c',
        'questions.c',
        'requests.c',
        'resume.c',
        'supervise.c',
    ),
}
