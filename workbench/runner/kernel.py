"""A Jupyter kernel in the runner's own interpreter, whatever kernel a notebook names."""

import asyncio
import contextlib
import os
import signal
import subprocess
import sys
from typing import Any

import psutil
from jupyter_client.kernelspec import KernelSpec
from jupyter_client.manager import AsyncKernelManager
from jupyter_core.utils import ensure_event_loop, run_sync

from workbench.base.locations import EXCHANGE, WORKSPACE, scratch_folder, workspace
from workbench.errors import WorkbenchError

START_SECONDS = 120
START_TRIES = 3  # over TCP, two kernels can pick the same free port
# As `-m ipykernel_launcher`, but without the debugger, which nobody can use here and which takes time and memory.
_LAUNCH = "import sys; sys.modules['debugpy'] = None; from ipykernel import kernelapp; kernelapp.launch_new_instance()"
_OPTIONS = (
    "--HistoryManager.enabled=False",
    "--InteractiveShell.colors=nocolor",
    "--IPKernelApp.outstream_class=workbench.runner.streams.Stream",
)


class _OwnInterpreter(AsyncKernelManager):
    @property
    def kernel_spec(self) -> KernelSpec:
        # -P: a module in the working folder must not shadow what the kernel itself imports.
        argv = [sys.executable, "-P", "-c", _LAUNCH, "-f", "{connection_file}", *_OPTIONS]
        return KernelSpec(argv=argv, language="python", display_name="Python 3")


class Kernel:
    """Make, use and close it on one thread. `kill` may come from any."""

    def __init__(self) -> None:
        self._folders = contextlib.ExitStack()
        self.exchange = self._folders.enter_context(scratch_folder())
        self.manager: Any = None
        self.client: Any = None
        self._killed = False
        self._loop = ensure_event_loop(prefer_selector_loop=True)  # ZeroMQ cannot use Windows' default loop

    def start(self) -> None:
        for attempt in range(1, START_TRIES + 1):
            try:
                return run_sync(self._start)()
            except (RuntimeError, WorkbenchError) as error:
                self._stop()
                if attempt == START_TRIES or self._killed:
                    raise WorkbenchError(f"no Jupyter kernel would start: {error}") from None

    def call(self, function: str) -> None:
        """Run a function of `workbench.runner.inside`, leaving no trace in the notebook."""
        code = f"__import__('workbench.runner.inside').runner.inside.{function}()"
        reply = run_sync(self._call)(code)
        if reply["status"] != "ok":
            raise WorkbenchError(f"the kernel failed: {reply.get('ename')}: {reply.get('evalue')}")

    @property
    def memory(self) -> int:
        """In bytes. On Windows a virtual environment's Python is a launcher, and the kernel is its child."""
        with contextlib.suppress(psutil.Error):
            process = psutil.Process(self.manager.provisioner.pid)
            return sum(each.memory_info().rss for each in (process, *process.children()))
        return 0

    def kill(self) -> None:
        self._killed = True
        self._end_process()

    def close(self) -> None:
        self._stop()
        self._loop.close()
        self._folders.close()

    async def _start(self) -> None:
        socket = str(self.exchange / "k")
        by_ipc = sys.platform != "win32" and len(os.fsencode(socket)) < 95  # a socket's path has about 100 bytes
        options = {"transport": "ipc", "ip": socket} if by_ipc else {}
        self.manager = _OwnInterpreter(connection_file=str(self.exchange / "connection.json"), **options)
        # Notebooks run side by side, so threads within numpy would only compete. A profile could change results.
        environment = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1", **os.environ}
        environment.setdefault("MALLOC_ARENA_MAX", "1")  # or on Linux, what one thread frees is lost to the others
        environment |= {EXCHANGE: str(self.exchange), "IPYTHONDIR": str(self.exchange), WORKSPACE: str(workspace())}
        environment.pop("MPLBACKEND", None)
        await self.manager.start_kernel(env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        if self._killed:
            raise RuntimeError("interrupted")
        self.client = self.manager.client()
        self.client.allow_stdin = False
        self.client.start_channels(hb=False, stdin=False)
        try:
            await asyncio.wait_for(self._until_heard(), START_SECONDS)
        except TimeoutError:
            raise RuntimeError(f"it did not answer in {START_SECONDS} seconds") from None

    async def _until_heard(self) -> None:
        """Output is lost until its channel has connected. Jupyter's own test of that idles for a fifth of a second."""
        while True:
            await self._call("pass")
            if await self.client.iopub_channel.socket.poll(50):
                return

    async def _call(self, code: str) -> dict[str, Any]:
        self.client.execute(code, silent=True, store_history=False, stop_on_error=False)
        while await self.manager.is_alive():
            if await self.client.shell_channel.socket.poll(200):
                return (await self.client.get_shell_msg())["content"]
        raise WorkbenchError("the kernel died")

    def _end_process(self) -> None:
        if process := getattr(getattr(self.manager, "provisioner", None), "process", None):
            with contextlib.suppress(OSError):
                if sys.platform == "win32":
                    process.kill()
                else:
                    os.killpg(process.pid, signal.SIGKILL)
                process.wait()

    def _stop(self) -> None:
        if self.client:
            self.client.stop_channels()
        if self.manager and self.manager.has_kernel:
            self._end_process()  # the manager would look only ten times a second
            run_sync(self.manager.shutdown_kernel)(now=True)
        self.manager = self.client = None
