release: node dist/cli/main.js migrate
web: HOST=0.0.0.0 node dist/cli/main.js web
poller: node dist/cli/main.js poller
worker: node dist/cli/main.js worker
