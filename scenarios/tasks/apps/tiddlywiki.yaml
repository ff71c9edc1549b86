# TiddlyWiki on its own server, with an empty wiki for each episode.
install: {npm: tiddlywiki@5.4.1}
url: http://127.0.0.1:{port}/
serve: [tiddlywiki, "{scratch}/wiki", --init, server, --listen, "port={port}", host=127.0.0.1]
