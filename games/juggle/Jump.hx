import flash.display.Shape;
import flash.display.Sprite;
import flash.ui.Keyboard;

/** Jump the holes in the ground. Dropping cuts short a jump that came too early. **/
class Jump extends Panel {
	static inline var RUNNER_X = -56;
	static inline var GROUND_Y = 62;
	static inline var GROUND_END = 112;

	public var runnerHeight = 0.0;
	public var holeX = 0.0;
	public var holeWidth = 0.0;

	var rise = 0.0;
	var runner = new Sprite();
	var behind:Shape;
	var ahead:Shape;

	public function new() {
		super("JUMP", "Space and X", 0x3A2812, 0xFFC266);
		behind = Art.polygon(field, accent, [0, 0, 100, 0, 100, 26, 0, 26]);
		ahead = Art.polygon(field, accent, [0, 0, -100, 0, -100, 26, 0, 26]);
		behind.x = -GROUND_END;
		ahead.x = GROUND_END;
		behind.y = ahead.y = GROUND_Y;
		Art.slab(runner, 0xFFFFFF, 26, 26, 10);
		var eye = Art.disc(runner, 0x3A2812, 3);
		eye.x = 5;
		eye.y = -3;
		runner.x = RUNNER_X;
		field.addChild(runner);
	}

	override function begin() {
		runnerHeight = rise = 0;
		digHole();
	}

	function digHole() {
		holeWidth = Panel.between(30, 50);
		holeX = GROUND_END + holeWidth / 2 + Panel.between(0, 60);
	}

	override function step():Bool {
		var lift = Juggle.axis(Keyboard.X, Keyboard.SPACE);
		if (runnerHeight == 0 && lift > 0) {
			rise = 6.4;
		}
		rise -= lift < 0 ? 1.6 : 0.27;
		runnerHeight = Math.max(0, runnerHeight + rise);
		if (runnerHeight == 0) {
			rise = 0;
		}
		holeX -= 2;
		if (holeX + holeWidth / 2 < -GROUND_END) {
			digHole();
		}
		runner.y = GROUND_Y - 13 - runnerHeight;
		behind.scaleX = (GROUND_END + Panel.clamp(holeX - holeWidth / 2, GROUND_END)) / 100;
		ahead.scaleX = (GROUND_END - Panel.clamp(holeX + holeWidth / 2, GROUND_END)) / 100;
		return runnerHeight > 0 || Math.abs(holeX - RUNNER_X) > holeWidth / 2 - 4;
	}
}
