# Both libraries are linked from the same objects as the command, and take only those that they need.
libapi = static_library(
  'api', 'boundary.c', 'counters.c', 'sample_queue.c', 'samples.c', 'symbols.c', 'watch.c',
  include_directories: public_includes,
  dependencies: libkymo_dep,
  gnu_symbol_visibility: 'hidden',
)

shared = shared_library(
  'kymo',
  link_whole: libapi,
  link_args: '-Wl,--version-script=' + meson.current_source_dir() / 'libkymo.map',
  link_depends: 'libkymo.map',
  dependencies: libkymo_dep,
  version: meson.project_version(),
  install: true,
)

static = custom_target(
  output: 'libkymo.a',
  input: [libapi, libkymo],
  command: [seal_archive, '@OUTPUT@', '@INPUT@', find_program('objcopy'), find_program('ar'),
            cc.cmd_array()],
  install: true,
  install_dir: get_option('libdir'),
  install_mode: 'rw-r--r--',
)

import('pkgconfig').generate(
  name: 'kymo',
  description: 'Counters, symbols and samples of the kymo profiler',
  libraries: '-L${libdir} -lkymo'.split(),
  libraries_private: linked,
)
