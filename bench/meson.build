executable('live_path', 'live_path.c', dependencies: libkymo_dep)
