# One run of a command: its plan, its supervision, and what becomes of its changes.
module = {
    'public': [],
    'sources': files(
        'agent.c',
        'capture.c',
        'check.c',
        'commit.c',
        'control.c',
        'detachment.c',
        'exec.c',
        'hook_files.c',
        'inside.c',
        'job.c',
        'leftovers.c',
        'outcome.c',
        'plan.c',
        'questions.c',
        'requests.c',
        'resume.c',
        'supervise.c',
        'tie.c',
    ),
}
