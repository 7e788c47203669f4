target_sources(keel PRIVATE compose.c dtype.c error.c fork.c shape.c trace.c view.c)
target_sources(keel PRIVATE scalar.c scalar_parse.c scalar_text.c)
