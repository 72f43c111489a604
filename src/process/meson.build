library_sources += files(
  'address_space.c',
  'data_place.c',
  'jit_owners.c',
  'jit_schedule.c',
  'machine.c',
  'mapped_binary.c',
  'mappings.c',
  'moved_code.c',
  'runtime_names.c',
  'versions.c',
)
