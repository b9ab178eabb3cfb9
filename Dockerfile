# Debian, since Temporal's worker has no build for Alpine's musl.
FROM node:22-trixie-slim AS build
WORKDIR /app
COPY package.json package-lock.json .npmrc ./
RUN npm ci --ignore-scripts
COPY . .
RUN npm run build && npm prune --omit=dev --ignore-scripts

FROM node:22-trixie-slim
# The worker's native core reads the system's certificates, for Temporal over TLS. Git finds worktrees.
# Bubblewrap is the sandbox of commands.
RUN apt-get update && apt-get install -y --no-install-recommends bubblewrap ca-certificates git && rm -rf /var/lib/apt/lists/*
ENV NODE_ENV=production
WORKDIR /app
COPY --from=build /app/package.json ./
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/dist dist
COPY --from=build /app/schema schema
# The second link lets a plug-in in any folder import "countersign/criteria".
RUN ln -s /app/dist/cli/main.js /usr/local/bin/countersign && mkdir /node_modules && ln -s /app /node_modules/countersign
USER node
EXPOSE 4680
ENTRYPOINT ["countersign"]
CMD ["serve", "--host", "0.0.0.0"]
