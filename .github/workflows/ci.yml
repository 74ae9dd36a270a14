name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  checks:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - run: .ci/run

  wheels:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        include:
          - {ros: jazzy, python: "3.10", deps: oldest}
          - {ros: kilted, python: "3.12", deps: newest}
          - {ros: none, python: "3.13", deps: locked}
    env:
      PILOT_ROS: ${{ matrix.ros }}
      PILOT_DEPS: ${{ matrix.deps }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - run: ./run test

  colcon:
    runs-on: ubuntu-24.04
    timeout-minutes: 40
    container: ros:${{ matrix.distro }}
    strategy:
      fail-fast: false
      matrix:
        distro: [humble, jazzy, kilted]
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
        with:
          path: src/robonix_pilot
      - name: Install the dependencies, as docs/install.md says
        run: |
          apt-get update
          apt-get install -y python3-venv
          rosdep update --rosdistro "$ROS_DISTRO"
          rosdep install -y --from-paths src --ignore-src --skip-keys python3-openai-pip
          python3 -m venv --system-site-packages venv
          touch venv/COLCON_IGNORE
          venv/bin/pip install -r src/robonix_pilot/requirements/beside-apt.txt
      - name: Build and test
        run: |
          # shellcheck source=/dev/null
          source "/opt/ros/$ROS_DISTRO/setup.bash"
          source venv/bin/activate
          colcon build
          colcon test --event-handlers console_direct+ --return-code-on-test-failure
