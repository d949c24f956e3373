# The steps of docs/guides/deploying.md. CI follows those steps, but does not build this file.
# Beside it go your skills/ and the package that `npm pack` makes.
FROM node:22-slim
WORKDIR /app
COPY skillcell-*.tgz ./
COPY skills skills
ENV XDG_CACHE_HOME=/app/cache
RUN npm install --prefix . ./skillcell-*.tgz \
 && npx skillcell packages add --packages packages --for skills \
 && npx skillcell warm --packages packages --skill-dir skills \
 && chmod -R a+rX .

USER 10001:10001
EXPOSE 8765
CMD mkdir -p /data/work \
 && exec /app/node_modules/.bin/skillcell mcp --port 8765 --host 0.0.0.0 \
  --skill-dir /app/skills --packages /app/packages \
  --tokens /data/tokens.json --workspace /data/work --state-dir /data/state --log /data/log.jsonl
