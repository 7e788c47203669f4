# Dicts, then what all formats share, then the formats.
target_sources(keel PRIVATE closest.c dict.c metadata.c table.c)
target_sources(keel PRIVATE
  arena.c catalog.c claims.c column_major.c diagnosis.c fetch.c folder.c format.c input.c
  json_guard.c load.c mapping.c members.c output.c reader.c replacement.c save.c)
target_sources(keel PRIVATE
  gguf.c gguf_types.c npy.c npy_header.c npz_read.c npz_write.c safetensors_read.c
  safetensors_write.c shards.c typed_metadata.c)
