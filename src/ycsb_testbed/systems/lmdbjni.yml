like: lmdbjava
title: LMDB JNI (in-process)
binding: testbed.LmdbJniClient
maven_profile: lmdbjni
durability: {kill: {}}
