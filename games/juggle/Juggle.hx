import flash.Lib;
import flash.display.Sprite;
import flash.events.Event;
import flash.events.KeyboardEvent;
import flash.text.TextField;
import flash.ui.Keyboard;

/**
	Four small games at once. One more joins every 15 seconds, each second is a point, and failing
	any of them ends it. With the flashvar `phases=1`, the first fills the stage and stays alone.
**/
class Juggle extends Sprite {
	public static inline var FRAMES_A_SECOND = 30;
	static inline var SECONDS_A_PHASE = 15;
	static inline var STAGE = 504;

	public static var score = 0;
	public static var phase = 0;
	public static var playing = false;
	public static var balance:Balance;
	public static var dodge:Dodge;
	public static var fly:Fly;
	public static var jump:Jump;

	static var held = [for (_ in 0...256) false];

	var panels:Array<Panel>;
	var frames = 0;
	var scoreText:TextField;
	var banner = new Sprite();
	var bannerTitle:TextField;

	static function main() {
		Lib.current.addChild(new Juggle());
	}

	/** 1, 0 or -1, by which of two opposite keys is down. **/
	public static function axis(minus:Int, plus:Int):Int {
		return (held[plus] ? 1 : 0) - (held[minus] ? 1 : 0);
	}

	function new() {
		super();
		panels = [balance = new Balance(), dodge = new Dodge(), fly = new Fly(), jump = new Jump()];
		var alone = Lib.current.loaderInfo.parameters.phases == "1";
		if (alone) {
			panels = [balance];
			balance.scaleX = balance.scaleY = 2;
		}
		for (index => panel in panels) {
			panel.x = index % 2 * Panel.SIZE;
			panel.y = (index >> 1) * Panel.SIZE;
			panel.announce(index == 0 ? "" : 'at ${index * SECONDS_A_PHASE}');
			addChild(panel);
		}
		addScore(alone ? 64 : STAGE / 2);
		addBanner();

		var stage = Lib.current.stage;
		stage.addEventListener(KeyboardEvent.KEY_DOWN, onKey);
		stage.addEventListener(KeyboardEvent.KEY_UP, onKey);
		addEventListener(Event.ENTER_FRAME, onFrame);
	}

	function addScore(y:Float) {
		var badge = Art.disc(this, 0x0B1020, 28);
		badge.x = STAGE / 2;
		badge.y = y;
		scoreText = Art.label(this, "0", 24, 0xFFFFFF, STAGE / 2, y);
	}

	function addBanner() {
		Art.slab(banner, 0x0B1020, 320, 132, 28).alpha = 0.92;
		bannerTitle = Art.label(banner, "JUGGLE", 44, 0xFFFFFF, 0, -18);
		Art.label(banner, "Press Enter to play", 18, 0x9FB0D8, 0, 34);
		banner.x = banner.y = STAGE / 2;
		addChild(banner);
	}

	function onKey(event:KeyboardEvent) {
		held[event.keyCode] = event.type == KeyboardEvent.KEY_DOWN;
		if (!playing && held[Keyboard.ENTER]) {
			start();
		}
	}

	function start() {
		score = frames = phase = 0;
		scoreText.text = "0";
		playing = true;
		banner.visible = false;
		for (panel in panels) {
			panel.lock();
		}
		panels[phase++].unlock();
	}

	function onFrame(_) {
		if (!playing) {
			return;
		}
		for (index in 0...phase) {
			if (!panels[index].step()) {
				playing = false;
				bannerTitle.text = 'Score $score';
				banner.visible = true;
				return;
			}
		}
		if (++frames % FRAMES_A_SECOND == 0) {
			scoreText.text = Std.string(++score);
			if (phase < panels.length && score == phase * SECONDS_A_PHASE) {
				panels[phase++].unlock();
			}
		}
	}
}
