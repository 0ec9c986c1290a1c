# The policy language, the built-in protections, and the rulings that follow from them.
module = {
    'public': ['document.h', 'policy.h', 'policy_source.h', 'service_data.h', 'volatiles.h'],
    'sources': files(
        'address.c',
        'clause.c',
        'compile.c',
        'destinations.c',
        'document.c',
        'judge.c',
        'needs.c',
        'patterns.c',
        'place.c',
        'policy.c',
        'policy_source.c',
        'protections.c',
        'redact.c',
        'registry.c',
        'service_data.c',
        'target.c',
        'volatiles.c',
    ),
}
