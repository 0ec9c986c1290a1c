# The uxrun program, which runs one job.
module = {
    'public': [],
    'sources': files(
        'ask.c',
        'detach.c',
        'main.c',
        'report.c',
        'result_file.c',
    ),
}
