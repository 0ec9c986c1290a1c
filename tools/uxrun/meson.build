# The uxrun program, which runs one job.
module = {
    'public': [],
    'sources': files(
        'ask.c',
        'main.c',
        'report.c',
        'result_file.c',
    ),
}
