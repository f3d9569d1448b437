FROM python:3.14-slim AS build
RUN python -m venv /opt/vimstab
# The libraries first, so that a change to vimstab does not install them again.
COPY pyproject.toml constraints.txt /source/
WORKDIR /source
RUN python -c "import tomllib; project = tomllib.load(open('pyproject.toml', 'rb'))['project']; print(*project['dependencies'], *project['optional-dependencies']['hdf5'], sep='\n')" > /tmp/libraries \
    && /opt/vimstab/bin/pip install --no-cache-dir -c constraints.txt -r /tmp/libraries
COPY . .
RUN /opt/vimstab/bin/pip install --no-cache-dir --no-deps .

FROM python:3.14-slim
RUN useradd --create-home --uid 10001 vimstab && install -d -m 700 -o vimstab /data
COPY --from=build /opt/vimstab /opt/vimstab
ENV PATH=/opt/vimstab/bin:$PATH VIMSTAB_DATA_DIR=/data
USER 10001
WORKDIR /home/vimstab
# Compiles the kernels. A container on another kind of processor compiles its own when it starts.
RUN ["python", "-c", "from vimstab.service.jobs.warm_up import warm_up; warm_up()"]
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=5s --start-period=120s \
    CMD ["python", "-c", "import urllib.request as web; web.build_opener(web.ProxyHandler({})).open('http://127.0.0.1:8000/readyz')"]
ENTRYPOINT ["vimstab"]
CMD ["serve", "--host", "0.0.0.0"]
