runner_library = static_library(
    'uxrunner',
    files(
        'job/environment.c',
        'job/job.c',
        'job/plan.c',
        'sandbox/channel.c',
        'sandbox/init.c',
        'sandbox/namespace.c',
        'sandbox/root.c',
        'sandbox/sandbox.c',
    ),
    dependencies: fs,
)
runner = declare_dependency(link_with: runner_library, dependencies: fs)
