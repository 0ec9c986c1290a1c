# D-Bus and polkit do not look under /usr/local.
shared = get_option('prefix').startswith('/usr') ? '/usr/share' : get_option('datadir')
paths = {'bindir': get_option('prefix') / get_option('bindir')}

foreach name, directory : {
    'org.uncaged.uxd1.service': shared / 'dbus-1/system-services',
    'uxd.service': 'lib/systemd/system',
    'uxd-recover.service': 'lib/systemd/system',
    'uxd-resume.service': 'lib/systemd/system',
}
    configure_file(input: name + '.in', output: name, configuration: paths, install_dir: directory)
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
install_data('example.rules', install_dir: get_option('datadir') / 'doc/uncaged')
