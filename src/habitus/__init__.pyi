# The public names. Editors read this file, and so does __init__.py.

from habitus.agents.callbacks import Callback as Callback
from habitus.agents.callbacks import Checkpoint as Checkpoint
from habitus.agents.callbacks import EarlyStop as EarlyStop
from habitus.agents.callbacks import Evaluate as Evaluate
from habitus.agents.callbacks import TensorBoard as TensorBoard
from habitus.agents.drivers import Transition as Transition
from habitus.agents.engine.agent import Engine as Engine
from habitus.agents.evaluation import Evaluation as Evaluation
from habitus.agents.evaluation import evaluate as evaluate
from habitus.agents.flat.agent import Flat as Flat
from habitus.agents.flat.agent import FlatSweeping as FlatSweeping
from habitus.agents.habs.agent import Habs as Habs
from habitus.agents.habs_2007.agent import Habs2007 as Habs2007
from habitus.agents.onlooker import Onlooker as Onlooker
from habitus.agents.onlooker import attach_horde as attach_horde
from habitus.agents.opaca.agent import Opaca as Opaca
from habitus.agents.realtime import run_in_real_time as run_in_real_time
from habitus.agents.registry import load as load
from habitus.agents.registry import make_agent as make_agent
from habitus.agents.skill_env import SkillEnv as SkillEnv
from habitus.agents.spaces import Spaces as Spaces
from habitus.core.errors import DivergenceError as DivergenceError
from habitus.core.errors import HabitusError as HabitusError
from habitus.core.errors import InputError as InputError
from habitus.experiments.compare import compare as compare
from habitus.horde.horde import Horde as Horde
from habitus.horde.question import Question as Question
from habitus.options.option import Option as Option
from habitus.options.option import Subgoal as Subgoal
from habitus.options.option import Subtask as Subtask
from habitus.options.option import tabulate as tabulate
from habitus.streams.predictor import Predictor as Predictor
from habitus.worlds.generated import generate_maze as generate_maze

__version__: str
