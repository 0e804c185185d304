"""An episode as a GIF, coloured by the running skill."""

import io
from collections.abc import Iterator, Sequence

import numpy as np
from PIL import Image, ImageColor, ImageDraw, ImageOps

from habitus.agents.agent import Agent
from habitus.agents.environments import Env
from habitus.agents.evaluation import act_out, evaluation_env
from habitus.core.errors import HabitusError
from habitus.core.random import Random
from habitus.reports.style import colour
from habitus.worlds import picture
from habitus.worlds.grid import Grid
from habitus.worlds.world import World

_MAX_FRAMES, _MAX_SIDE = 250, 480


def animate(agent: Agent, seed: int = 0) -> bytes:
    """One episode's first steps. Raises a `HabitusError` that says why, if they cannot be drawn."""
    env = evaluation_env(agent, None)
    world = env.unwrapped
    if isinstance(world, World):
        frames = list(_trail_frames(agent, env, world.core, seed))
    elif draws_itself(env):
        try:
            frames = list(_framed_frames(agent, env, seed))
        except Exception as error:
            raise HabitusError(f"There is no animation, as drawing failed: {error!r}") from error
    else:
        raise HabitusError(
            "There is no animation, as the environment does not draw itself. It must take "
            'render_mode="rgb_array" as an argument, and list that in metadata["render_modes"].'
        )
    palette = frames[-1].quantize(128, Image.Quantize.FASTOCTREE)
    if isinstance(world, World):  # The last frame holds every colour, and one palette is faster.
        frames = [frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames]
    return as_gif(frames, 80)


def draws_itself(env: Env) -> bool:
    return env.render_mode == "rgb_array" and "rgb_array" in env.metadata.get("render_modes", ())


def rendered(env: Env, side: int) -> Image.Image:
    frame = Image.fromarray(np.asarray(env.render(), np.uint8)).convert("RGB")
    frame.thumbnail((side, side))
    return frame


def as_gif(frames: Sequence[Image.Image], milliseconds: int) -> bytes:
    """It loops, and rests on the last frame."""
    durations = [milliseconds] * (len(frames) - 1) + [1500]
    frames[0].save(
        gif := io.BytesIO(),
        "GIF",
        save_all=True,
        append_images=frames[1:],
        duration=durations,
        loop=0,
    )
    return gif.getvalue()


def _running_skills(agent: Agent, env: Env, seed: int) -> Iterator[int | None]:
    greedy, random = agent.settings.greedy_evaluation, Random(seed, stream=3)
    for moment in act_out(agent, env, seed, greedy, random, _MAX_FRAMES):
        yield agent.running_skill(moment.memory)


def _ink(skill: int | None) -> picture.Colour:
    return (40, 40, 40) if skill is None else ImageColor.getrgb(colour(skill))[:3]


def _trail_frames(agent: Agent, env: Env, grid: Grid, seed: int) -> Iterator[Image.Image]:
    trail = picture.backdrop(grid)
    for skill in _running_skills(agent, env, seed):
        picture.draw_disc(trail, grid, grid.cell, _ink(skill), 0.25)
        yield Image.fromarray(picture.draw_actors(trail, grid, _ink(skill)))


def _framed_frames(agent: Agent, env: Env, seed: int) -> Iterator[Image.Image]:
    for skill in _running_skills(agent, env, seed):
        frame = ImageOps.expand(rendered(env, _MAX_SIDE), 16, _ink(skill))
        ImageDraw.Draw(frame).text((16, 2), "" if skill is None else f"skill {skill}", "white")
        yield frame
