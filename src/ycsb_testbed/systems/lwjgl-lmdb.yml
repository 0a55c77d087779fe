like: lmdbjava
title: LWJGL LMDB (in-process)
binding: testbed.LwjglLmdbClient
maven_profile: lwjgl-lmdb
durability: {kill: {}}
