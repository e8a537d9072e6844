# Build from the repository's root: docker build -f docker/Dockerfile .
FROM python:3.15-slim AS build
RUN python -m venv /opt/scalewright
COPY . /source
RUN /opt/scalewright/bin/pip install --no-cache-dir --constraint /source/requirements.txt /source

FROM python:3.15-slim
RUN useradd --uid 1000 --create-home scalewright \
    && install -d -o scalewright -m 700 /data /data/files
COPY --from=build /opt/scalewright /opt/scalewright
ENV PATH=/opt/scalewright/bin:$PATH SCALEWRIGHT_HOME=/data PYTHONUNBUFFERED=1
USER 1000
WORKDIR /data
EXPOSE 8000
ENTRYPOINT ["scalewright"]
CMD ["web", "--host", "0.0.0.0"]
