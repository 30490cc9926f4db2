# The context holds gotoll from a release's archive, and the program from:
#   CGO_ENABLED=0 GOOS=linux gotoll build -o app ./cmd/app
FROM scratch
COPY gotoll app /
USER 65534:65534
ENV TMPDIR=/dev/shm
ENTRYPOINT ["/gotoll", "run", "--record", "/out/app.toll", "/app"]
