kinetok_module(api USES live codec jobs)
