"""The solids of a Webots world as a MuJoCo model: masses, wheels, friction and walls."""

import mujoco
import numpy as np

# A Webots motor is a constraint on its joint's speed. A rotor far heavier than the robot, under a
# fast servo, does the same. Grip gives way at under 0.2 N·m, so the motor's 10 N·m never binds.
ROTOR = 0.01  # kg·m²
SERVO_TIME = 0.001  # s
CONTACT_TIME = 0.004  # s: stiff enough that the body keeps most of its 1.5 mm of clearance


class Body:
    """The robot in its arena. `tick` is MuJoCo's time step, in milliseconds."""

    def __init__(self, world, tick):
        self.tick = tick
        self.model = mujoco.MjModel.from_xml_string(_model(world, tick))
        self.data = mujoco.MjData(self.model)

    def drive(self, speeds, milliseconds):
        self.data.ctrl[:] = speeds
        mujoco.mj_step(self.model, self.data, nstep=round(milliseconds / self.tick))
        if self.data.warning.number.any():
            raise RuntimeError("MuJoCo's simulation became unstable")

    def pose(self):
        mujoco.mj_kinematics(self.model, self.data)
        robot = self.data.body("robot")
        return robot.xpos, robot.xmat.reshape(3, 3)


def _model(world, tick):
    [info], [contact], [robot] = map(world.find, ("WorldInfo", "ContactProperties", "Robot"))
    scenery = [s for s in world["children"] if s.kind == "Solid" and "boundingObject" in s]
    hinges = robot.find("HingeJoint")
    servos = (f'<velocity joint="{_name(h)}" kv="{ROTOR / SERVO_TIME}"/>' for h in hinges)
    return f"""
    <mujoco>
      <compiler angle="radian"/>
      <option timestep="{tick / 1000}" gravity="0 0 {-info["gravity"]}"
              integrator="implicitfast" cone="elliptic"/>
      <default>
        <geom friction="{contact["coulombFriction"][0]}" solref="{CONTACT_TIME} 1"/>
      </default>
      <worldbody>
        {"".join(f"<body {_frame(solid)}>{_geom(solid)}</body>" for solid in scenery)}
        <body name="robot" {_frame(robot)}>
          <freejoint/>{_geom(robot)}{"".join(map(_wheel, hinges))}
        </body>
      </worldbody>
      <actuator>{"".join(servos)}</actuator>
    </mujoco>"""


def _wheel(hinge):
    # Webots gives a joint in the parent's frame, and MuJoCo in the child's.
    wheel, joint = hinge["endPoint"], hinge["jointParameters"]
    anchor, axis = (joint["anchor"] - wheel["translation"]) @ wheel.turn, joint["axis"] @ wheel.turn
    return f"""
    <body {_frame(wheel)}>
      <joint name="{_name(hinge)}" pos="{_text(anchor)}" axis="{_text(axis)}" armature="{ROTOR}"/>
      {_geom(wheel)}
    </body>"""


def _geom(solid):
    shape = solid["boundingObject"]
    if shape.kind == "Cylinder":
        size = [shape["radius"], shape["height"] / 2]
    else:
        size = np.resize(shape["size"] / 2, 3)  # a plane's third number only spaces its grid
    mass = f'mass="{solid["physics"]["mass"]}"' if "physics" in solid else ""
    return f'<geom type="{shape.kind.lower()}" size="{_text(size)}" {mass}/>'


def _frame(solid):
    return f'pos="{_text(solid["translation"])}" axisangle="{_text(solid["rotation"])}"'


def _name(hinge):
    return hinge["device"][0]["name"]


def _text(numbers):
    return " ".join(map(str, numbers))
