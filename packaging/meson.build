installed = [kymo, shared, static]

# kymo writes its own man pages, so a build for another machine has none.
if meson.can_run_host_binaries()
  installed += custom_target(
    output: 'man1',
    command: [kymo, 'help', '--man', '@OUTPUT@'],
    install: true,
    install_dir: get_option('mandir'),
  )
endif
alias_target('installed', installed)

data = get_option('datadir')
install_data('kymo.bash', rename: 'kymo', install_dir: data / 'bash-completion/completions')
install_subdir('../include/kymo', install_dir: get_option('includedir'))
install_data('../README.md', '../CONTRIBUTING.md', '../LICENSE', install_dir: data / 'doc/kymo')
install_subdir('../docs', install_dir: data / 'doc/kymo')
install_subdir('../examples', install_dir: data / 'doc/kymo')
