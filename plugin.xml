<library path=".">
  <class name="Pilot" type="robonix_pilot.ui.panel.plugin.PilotPlugin" base_class_type="rqt_gui_py::Plugin">
    <description>Give a pilot tasks, see what the robot is doing and why, and stop it.</description>
    <qtgui>
      <group>
        <label>Robot Tools</label>
        <icon type="theme">folder</icon>
        <statustip>Plugins related to robot tools.</statustip>
      </group>
      <label>Pilot</label>
      <icon type="theme">process-stop</icon>
      <statustip>Give a pilot tasks, see what the robot is doing and why, and stop it.</statustip>
    </qtgui>
  </class>
</library>
