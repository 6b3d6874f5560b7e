import flash.display.Shape;
import flash.display.Sprite;
import flash.text.TextField;
import flash.text.TextFormat;
import flash.text.TextFormatAlign;

/** The few shapes that the game is drawn with. Each is centred on its position. **/
class Art {
	public static function disc(parent:Sprite, color:Int, radius:Float):Shape {
		var shape = begin(parent, color);
		shape.graphics.drawCircle(0, 0, radius);
		return shape;
	}

	public static function slab(parent:Sprite, color:Int, width:Float, height:Float, corner = 0.0):Shape {
		var shape = begin(parent, color);
		shape.graphics.drawRoundRect(-width / 2, -height / 2, width, height, corner);
		return shape;
	}

	/** `points` is x, y, x, y and so on. **/
	public static function polygon(parent:Sprite, color:Int, points:Array<Float>):Shape {
		var shape = begin(parent, color);
		shape.graphics.moveTo(points[0], points[1]);
		for (index in 1...points.length >> 1) {
			shape.graphics.lineTo(points[2 * index], points[2 * index + 1]);
		}
		return shape;
	}

	public static function label(parent:Sprite, text:String, size:Int, color:Int, x:Float, y:Float):TextField {
		var format = new TextFormat("_sans", size, color);
		format.align = TextFormatAlign.CENTER;
		var field = new TextField();
		field.defaultTextFormat = format;
		field.selectable = field.mouseEnabled = false;
		field.width = 320;
		field.height = size * 1.6;
		field.x = x - 160;
		field.y = y - size * 0.7 - 2;
		field.text = text;
		parent.addChild(field);
		return field;
	}

	static function begin(parent:Sprite, color:Int):Shape {
		var shape = new Shape();
		shape.graphics.beginFill(color);
		parent.addChild(shape);
		return shape;
	}
}
