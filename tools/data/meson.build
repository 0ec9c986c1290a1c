# What is installed beside the programs: units, D-Bus and polkit files, manuals and completions.
is_system = get_option('prefix').startswith('/usr')

# D-Bus and polkit do not look under /usr/local.
shared = is_system ? '/usr/share' : get_option('datadir')
paths = {'bindir': get_option('prefix') / get_option('bindir')}

foreach name, directory : {
    'org.uncaged.uxd1.service': shared / 'dbus-1/system-services',
    'uxd.service': 'lib/systemd/system',
    'uxd-recover.service': 'lib/systemd/system',
    'uxd-resume.service': 'lib/systemd/system',
}
    configure_file(input: name + '.in', output: name, configuration: paths, install_dir: directory)
endforeach

# The same two units serve the system's manager and a user's.
snapshot_service = configure_file(
    input: 'uxfs-snapshot@.service.in',
    output: 'uxfs-snapshot@.service',
    configuration: paths,
)
foreach manager : ['system', 'user']
    install_data(snapshot_service, 'uxfs-snapshot@.timer', install_dir: 'lib/systemd' / manager)
endforeach

foreach unit, target : {'uxd-recover.service': 'sysinit', 'uxd-resume.service': 'multi-user'}
    install_symlink(
        unit,
        pointing_to: '..' / unit,
        install_dir: 'lib/systemd/system' / target + '.target.wants',
    )
endforeach

install_data('org.uncaged.uxd1.conf', install_dir: shared / 'dbus-1/system.d')
install_data('org.uncaged.uxd1.policy', install_dir: shared / 'polkit-1/actions')

docs = get_option('datadir') / 'doc/uncaged'
install_data('example.rules', install_dir: docs)
install_data('../../README.md', '../../CHANGELOG.md', '../../CONTRIBUTING.md', install_dir: docs)
install_subdir('../../docs', install_dir: docs)

foreach page : [
    [uxfs, 'uxfs', '1', 'stage changes to a directory, then commit, drop or undo them'],
    [uxrun, 'uxrun', '1', 'run a command whose changes commit atomically or vanish'],
    [uxd, 'uxd', '8', 'install packages and restart services for jobs, where polkit allows'],
]
    custom_target(
        output: page[1] + '.' + page[2],
        command: [files('manual'), page[0], page[2], page[3], get_option('prefix') / docs],
        capture: true,
        install: true,
        install_dir: get_option('mandir') / 'man' + page[2],
    )
endforeach

# mount(8) looks nowhere else.
install_symlink(
    'mount.fuse.uxfs',
    pointing_to: paths['bindir'] / 'uxfs',
    install_dir: is_system ? '/usr/sbin' : get_option('sbindir'),
)

own = get_option('datadir') / 'uncaged'
install_data('completions/complete', install_dir: own)
foreach shell, files : {
    'bash': ['bash-completion/completions/uxfs', 'bash-completion/completions/uxrun'],
    'fish': ['fish/vendor_completions.d/uxfs.fish', 'fish/vendor_completions.d/uxrun.fish'],
    'zsh': [get_option('prefix') == '/usr' ? 'zsh/vendor-completions/_uncaged' : 'zsh/site-functions/_uncaged'],
}
    foreach file : files
        name = file.split('/')[-1]
        made = configure_file(
            input: 'completions' / shell + '.in',
            output: name + '.' + shell,
            configuration: {'complete': get_option('prefix') / own / 'complete', 'program': name.split('.')[0]},
        )
        install_data(made, rename: file, install_dir: get_option('datadir'))
    endforeach
endforeach

# An AppArmor before 4.0 cannot parse it, and has no need of it.
configure_file(input: 'apparmor.in', output: 'apparmor', configuration: paths, install_dir: own)
if is_system and get_option('prefix') != '/usr' and import('fs').exists('/etc/apparmor.d/abi/4.0')
    install_symlink('uncaged', pointing_to: get_option('prefix') / own / 'apparmor', install_dir: '/etc/apparmor.d')
endif
