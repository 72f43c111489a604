cmocka = dependency('cmocka', required: false, disabler: true)

# libkymo is an archive, so each test links only the modules that it uses.
foreach name : [
  'address_space', 'arch', 'base', 'events', 'order', 'records', 'ring', 'symbols', 'text_output',
  'writer',
  'group_deltas', 'memory_events',
]
  test(
    name,
    executable(
      'test_' + name, 'test_' + name + '.c',
      c_args: ['-g', '-DSOURCE_DIRECTORY="@0@"'.format(meson.current_source_dir())],
      dependencies: [libkymo_dep, cmocka],
    ),
    timeout: 120,
  )
endforeach
