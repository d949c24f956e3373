import hashlib

import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageSequence

frames = []
for step in range(6):
    frame = Image.fromarray(np.full((48, 96, 3), 40 * step, np.uint8))
    draw = ImageDraw.Draw(frame)
    draw.ellipse((12 * step, 8, 12 * step + 24, 32), fill="orange")
    draw.text((2, 30), f"step {step}", font=ImageFont.load_default_imagefont())
    frames.append(frame)
frames[0].save("ball.gif", save_all=True, append_images=frames[1:], duration=80, loop=0)

with Image.open("ball.gif") as gif:
    print(gif.n_frames, "frames of", gif.size)
    pixels = b"".join(frame.convert("RGB").tobytes() for frame in ImageSequence.Iterator(gif))
print(hashlib.sha256(pixels).hexdigest())
