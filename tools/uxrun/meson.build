# The uxrun program, which runs one job.
module = {
    'public': [],
    'sources': files(
        'ask.c',
        'detach.c',
        'interrupted.c',
        'lock_files.c',
        'main.c',
        'registries.c',
        'report.c',
        'result_file.c',
        'start.c',
    ),
}
