kinetok_module(live USES runtime motion)
