project(
  'kymo', 'c',
  version: run_command('sed', '-n', 's/.*KYMO_VERSION "\\(.*\\)"/\\1/p', files('src/base/version.h'),
                       check: true).stdout().strip(),
  license: 'MIT',
  meson_version: '>= 1.0',
  default_options: ['c_std=gnu17', 'warning_level=2', 'buildtype=debugoptimized'],
)

cc = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE',
  cc.get_supported_arguments(
    '-Wshadow', '-Wstrict-prototypes', '-Wmissing-prototypes', '-Wformat=2', '-Wundef', '-Wvla',
    '-Wno-missing-field-initializers',
  ),
  language: 'c',
)

linked = [
  dependency('threads'),
  dependency('dl'),
  dependency('libdeflate'),
  cc.find_library('m'),
  dependency('libdw'),
  dependency('libelf'),
  dependency('liblzma'),
  dependency('libtraceevent'),
  dependency('libzstd'),
  dependency('zlib'),
]
dependencies = linked + [
  # Used from its header alone.
  dependency('libxxhash').partial_dependency(compile_args: true, includes: true),
  # Loaded only by `annotate`.
  dependency('capstone').partial_dependency(compile_args: true, includes: true),
  # Only its C++ and Rust demanglers are linked; their licence allows that.
  cc.find_library('iberty', static: true, has_headers: 'libiberty/demangle.h'),
]

subdir('src')

includes = include_directories('src')
public_includes = include_directories('include')
libkymo = static_library(
  'internal', library_sources,
  include_directories: includes,
  dependencies: dependencies,
  gnu_symbol_visibility: 'hidden',
)
libkymo_dep = declare_dependency(
  link_with: libkymo,
  include_directories: includes,
  dependencies: dependencies,
)

# An archive, so that the fuzzers can run commands and leave main() behind.
command_dependencies = [libkymo_dep, dependency('ncursesw')]
libcommands = static_library('commands', command_sources, dependencies: command_dependencies)
# Whole, so that two functions of one name are an error, and the linker does not just take one.
kymo = executable(
  'kymo',
  link_whole: [libcommands, libkymo],
  dependencies: dependencies,
  install: true,
)

seal_archive = find_program('tools/seal-archive')
subdir('src/api')
subdir('packaging')

subdir('tests/unit')
subdir('tests/fuzz')
subdir('bench')
