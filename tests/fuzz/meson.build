# A harness NAME is the file fuzz_NAME.c, and its seeds come from NAME() in seeds.py.
harnesses = {
  'counts': [],
  'dwarf': [],
  'elf': [],
  'jitdump': [],
  'jvm': [],
  'metrics': ['-Wl,--wrap=tracefs_open'],
  'python': [],
  'recording': [],
  'spe': [],
  'text': ['-Wl,--wrap=tracefs_open'],
  'tracepoint': [],
}

foreach name, link_args : harnesses
  harness = static_library(
    'harness_' + name, 'fuzz_' + name + '.c', 'harness.c',
    c_args: '-DPMU_FIXTURES="@0@"'.format(meson.project_source_root() / 'tests/unit/sysfs'),
    dependencies: libkymo_dep,
  )
  parts = {'link_whole': harness, 'link_with': libcommands, 'dependencies': libkymo_dep}
  if '-fsanitize=fuzzer-no-link' in get_option('c_args')
    executable(
      'fuzz_' + name, 'libdw_memory.c',
      link_args: link_args + ['-fsanitize=fuzzer', '-Wl,--wrap=dwarf_cfi_addrframe'],
      kwargs: parts,
    )
  endif
  if name == 'recording'
    executable('damage', 'damage.c', kwargs: parts)
  endif
endforeach
