import asyncio
import sys

from skillcell import async_host  # pyright: ignore[reportMissingImports]


async def main() -> None:
    people = await asyncio.gather(*(async_host.lookup(id=number) for number in range(int(sys.argv[1]))))
    print(sum(person["id"] for person in people))


asyncio.run(main())
