"""Keep a world from writing or connecting to anything of the user's.

On Linux, a seccomp filter stops each system call that writes to a path or reaches for an address. A thread of twinhook
reads the call, and lets it go on or refuses it. So every refusal has a name. Landlock enforces the same limits on
writes a second time, inside the kernel. Neither needs any privilege. `macos.py` has the whole fence of that system.
"""
