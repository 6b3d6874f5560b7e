import flash.display.Sprite;

/**
	A quarter of the stage with one game in it. What matters is large and bright on a dark ground,
	so that it can still be told apart in 84x84 grey pixels.
**/
class Panel extends Sprite {
	public static inline var SIZE = 252;
	static inline var EDGE = 122; // from the centre

	var field = new Sprite();
	var cover = new Sprite();
	var accent:Int;

	function new(title:String, keys:String, ground:Int, accent:Int) {
		super();
		this.accent = accent;
		var back = Art.slab(this, ground, 2 * EDGE, 2 * EDGE, 24);
		back.x = back.y = field.x = field.y = cover.x = cover.y = SIZE / 2;
		addChild(field);
		addChild(cover);
		Art.label(cover, title, 26, accent, 0, -26).alpha = 0.55;
		Art.label(cover, keys, 14, 0xFFFFFF, 0, 6).alpha = 0.45;
		lock();
	}

	public function announce(when:String) {
		Art.label(cover, when, 14, accent, 0, 32).alpha = 0.45;
	}

	public function lock() {
		field.visible = false;
		cover.visible = true;
	}

	public function unlock() {
		field.visible = true;
		cover.visible = false;
		begin();
	}

	function begin() {}

	/** Play one frame. False if the player has failed. **/
	public function step():Bool {
		return true;
	}

	static inline function between(low:Float, high:Float):Float {
		return low + Math.random() * (high - low);
	}

	static inline function clamp(value:Float, limit:Float):Float {
		return value < -limit ? -limit : value > limit ? limit : value;
	}
}
