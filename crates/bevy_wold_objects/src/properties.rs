//! Components from JSON and back, by reflection. A handle is written as its asset's name.

use std::collections::BTreeMap;
use std::hash::BuildHasher;
use std::sync::Arc;

use bevy::asset::uuid::Uuid;
use bevy::asset::{AssetPath, ReflectHandle};
use bevy::platform::hash::FixedHasher;
use bevy::prelude::*;
use bevy::reflect::serde::{
    ReflectDeserializerProcessor, ReflectSerializerProcessor, TypedReflectDeserializer,
    TypedReflectSerializer,
};
use bevy::reflect::structs::StructInfo;
use bevy::reflect::{ReflectFromReflect, TypeInfo, TypeRegistration, TypeRegistry};
use bevy_wold_world::WorldFiles;
use serde::de::{Deserialize, DeserializeSeed, Deserializer};
use serde::{Serialize, Serializer};
use serde_json::Value;
use wold_core::{Properties, closest_word};
use wold_format::Catalogue;
use wold_save::fields::{changed_fields, merge_fields};

use crate::{ObjectId, WorldObjects};

/// Translates between the paths that properties write and the baked files, whose names change with each patch.
pub(crate) struct AssetNames {
    pub(crate) files: WorldFiles,
    pub(crate) catalogue: Arc<Catalogue>,
    /// A server loads no assets, and may not even know their types.
    pub(crate) loads: bool,
}

impl AssetNames {
    /// The names in a world, once it is open.
    pub(crate) fn of(objects: &WorldObjects) -> Option<Self> {
        let source = objects.source.as_ref()?;
        Some(Self {
            files: source.files.clone(),
            catalogue: Arc::clone(objects.stream.catalogue()),
            loads: source.draws,
        })
    }

    /// The baked file of a path that a property writes, such as `assets/bell.ogg`.
    pub(crate) fn baked(&self, name: &str) -> Option<AssetPath<'static>> {
        let id = *self.catalogue.assets.get(name)?;
        Some(self.files.asset_path(&self.catalogue.resources.get(&id)?.file(id)?.1))
    }
}

impl ReflectDeserializerProcessor for AssetNames {
    fn try_deserialize<'de, D: Deserializer<'de>>(
        &mut self,
        registration: &TypeRegistration,
        _: &TypeRegistry,
        deserializer: D,
    ) -> Result<Result<Box<dyn PartialReflect>, D>, D::Error> {
        let Some(handles) = registration.data::<ReflectHandle>() else {
            return Ok(Err(deserializer));
        };
        let name = Option::<String>::deserialize(deserializer)?;
        let Some(name) = name.as_ref().filter(|_| self.loads).cloned() else {
            let uuid = name.as_deref().map_or(AssetId::<()>::DEFAULT_UUID, token);
            return Ok(Ok(
                handles.typed(UntypedHandle::Uuid { type_id: handles.asset_type_id(), uuid })
            ));
        };
        let path = self
            .baked(&name)
            .map_or_else(|| AssetPath::try_parse(&name).map(AssetPath::into_owned), Ok)
            .map_err(serde::de::Error::custom)?;
        Ok(Ok(handles
            .typed(self.files.server().load_builder().load_erased(handles.asset_type_id(), path))))
    }
}

/// What a handle holds where nothing loads, from which its asset's name can be found again.
fn token(name: &str) -> Uuid {
    Uuid::from_u64_pair(0, FixedHasher.hash_one(name))
}

struct HandleWriter<'a>(Option<&'a AssetNames>);

impl ReflectSerializerProcessor for HandleWriter<'_> {
    fn try_serialize<S: Serializer>(
        &self,
        value: &dyn PartialReflect,
        registry: &TypeRegistry,
        serializer: S,
    ) -> Result<Result<S::Ok, S>, S::Error> {
        let value = value.try_as_reflect().map(Reflect::as_any);
        let handle = value.and_then(|value| {
            registry.get_type_data::<ReflectHandle>(value.type_id())?.downcast_handle_untyped(value)
        });
        let Some(handle) = handle else { return Ok(Err(serializer)) };
        let source = self.0.and_then(|names| {
            names.catalogue.assets.keys().find(|name| match &handle {
                UntypedHandle::Uuid { uuid, .. } => *uuid == token(name),
                UntypedHandle::Strong(_) => names.baked(name).as_ref() == handle.path(),
            })
        });
        let name = source.cloned().or_else(|| handle.path().map(AssetPath::to_string));
        name.serialize(serializer).map(Ok)
    }
}

/// A component's name in changes and saves, and its JSON.
pub(crate) fn write<T: Reflect + TypePath>(
    component: &T,
    registry: &TypeRegistry,
    names: Option<&AssetNames>,
) -> Option<(String, String)> {
    let json = to_json(component, registry, names)
        .inspect_err(|error| error_once!("a `{}` cannot be saved: {error}", T::type_path()))
        .ok()?;
    Some((name_of::<T>(registry).to_owned(), json))
}

fn to_json(
    component: &dyn PartialReflect,
    registry: &TypeRegistry,
    names: Option<&AssetNames>,
) -> serde_json::Result<String> {
    let writer = HandleWriter(names);
    serde_json::to_string(&TypedReflectSerializer::with_processor(component, registry, &writer))
}

/// The short name where that is enough, since it outlasts moving the type to another module.
pub(crate) fn name_of<T: TypePath>(registry: &TypeRegistry) -> &'static str {
    if components_named(registry, T::short_type_path()).nth(1).is_some() {
        T::type_path()
    } else {
        T::short_type_path()
    }
}

fn components_named<'a>(
    registry: &'a TypeRegistry,
    name: &'a str,
) -> impl Iterator<Item = &'a TypeRegistration> {
    let only =
        registry.get_with_type_path(name).or_else(|| registry.get_with_short_type_path(name));
    let namesakes = registry.is_ambiguous(name).then(|| {
        registry
            .iter()
            .filter(move |other| other.type_info().type_path_table().short_path() == name)
    });
    only.into_iter()
        .chain(namesakes.into_iter().flatten())
        .filter(|registration| registration.contains::<ReflectComponent>())
}

/// Gives an entity its baked components, but for those that the game has changed or removed.
pub(crate) struct SetComponents {
    /// The entity of the object's world.
    pub(crate) world: Entity,
    pub(crate) entity: Entity,
    pub(crate) id: ObjectId,
    pub(crate) baked: Properties,
    pub(crate) saved: BTreeMap<String, Option<String>>,
    pub(crate) names: AssetNames,
}

/// A component's type, and its JSON or `None` to remove it.
struct Setting<'a> {
    name: String,
    registration: &'a TypeRegistration,
    json: Option<String>,
}

impl SetComponents {
    pub(crate) fn apply(mut self, world: &mut World) {
        let registry = world.resource::<AppTypeRegistry>().clone();
        let registry = registry.read();
        for Setting { name, registration, json } in self.settings(&registry, world) {
            let value = json.map(|json| read(&json, registration, &registry, &mut self.names));
            let value = match value.transpose() {
                Ok(value) => value,
                Err(cause) => {
                    self.warn_once(world, &name, &cause);
                    continue;
                }
            };
            let Ok(mut entity) = world.get_entity_mut(self.entity) else { return };
            let Some(component) = registration.data::<ReflectComponent>() else { continue };
            match value {
                Some(value) => component.insert(&mut entity, value.as_partial_reflect(), &registry),
                None => component.remove(&mut entity),
            }
        }
    }

    /// The baked components, with the saved ones laid over them field by field.
    fn settings<'a>(&self, registry: &'a TypeRegistry, world: &mut World) -> Vec<Setting<'a>> {
        let baked = self.baked.iter().map(|(name, json)| (name, Some(json), false));
        let saved = self.saved.iter().map(|(name, json)| (name, json.as_ref(), true));
        let mut settings: Vec<Setting> = Vec::new();
        for (name, json, is_saved) in baked.chain(saved) {
            let registration = match component_named(registry, name) {
                Ok(registration) => registration,
                Err(cause) => {
                    self.warn_once(world, name, cause);
                    continue;
                }
            };
            let is_same_type =
                |other: &Setting| other.registration.type_id() == registration.type_id();
            let earlier =
                settings.iter().position(is_same_type).map(|index| settings.remove(index));
            let beneath = earlier.and_then(|earlier| earlier.json);
            let json = json.map(|json| match fields_of(registration) {
                Some(info) if is_saved => lay_saved_fields(info, beneath.as_deref(), json),
                _ => json.clone(),
            });
            settings.push(Setting { name: name.clone(), registration, json });
        }
        settings
    }

    fn warn_once(&self, world: &mut World, name: &str, cause: &str) {
        let Some(mut objects) = world.get_mut::<WorldObjects>(self.world) else { return };
        if objects.warnings.insert(format!("{name}: {cause}")) {
            warn!(target: "bevy_wold::properties", "object `{}` and its like go without `{name}`: {cause}", self.id);
        }
    }
}

/// The fields of a struct that is written field by field, and so is saved that way too.
fn fields_of(registration: &TypeRegistration) -> Option<&StructInfo> {
    match registration.type_info() {
        TypeInfo::Struct(info) if !registration.contains::<ReflectDeserialize>() => Some(info),
        _ => None,
    }
}

/// A struct's saved fields over its baked ones.
fn lay_saved_fields(info: &StructInfo, baked: Option<&str>, saved: &str) -> String {
    let merged = baked.map_or_else(|| saved.to_owned(), |baked| merge_fields(baked, saved));
    let Ok(Value::Object(mut fields)) = serde_json::from_str(&merged) else { return merged };
    // A field that the game has since dropped must not spoil a player's save.
    fields.retain(|field, _| info.field(field).is_some());
    Value::Object(fields).to_string()
}

/// What a save must hold of a `T` whose JSON is `json`: the fields that differ from the baked ones.
///
/// It gives `None` unless `T` is a struct that is among the object's `baked` components.
pub(crate) fn changed_since_bake<T: TypePath>(
    json: &str,
    baked: &Properties,
    registry: &TypeRegistry,
    names: &mut AssetNames,
) -> Option<String> {
    let registration = registry.get_with_type_path(T::type_path())?;
    fields_of(registration)?;
    let baked = baked.get(T::type_path()).or_else(|| baked.get(name_of::<T>(registry)))?;
    // Reading it and writing it again fills in the defaults, and spells each number as `json` does.
    let baked = read(baked, registration, registry, names).ok()?;
    let baked = to_json(baked.as_partial_reflect(), registry, Some(names)).ok()?;
    Some(changed_fields(&baked, json))
}

/// Whether two names are the same, or are the whole path and the short name of one type.
pub(crate) fn is_same_component(name: &str, other: &str) -> bool {
    let is_path_of = |path: &str, short: &str| ShortName(path).to_string() == short;
    name == other || is_path_of(name, other) || is_path_of(other, name)
}

fn component_named<'a>(
    registry: &'a TypeRegistry,
    name: &str,
) -> Result<&'a TypeRegistration, &'static str> {
    let found: Vec<_> = components_named(registry, name).map(TypeRegistration::type_id).collect();
    match found[..] {
        [only] => registry.get(only).ok_or("it is not registered"),
        [] => Err("the game has no such type with `#[reflect(Component)]`"),
        _ => Err("several components have that name, so write its whole path in quotes"),
    }
}

/// Checks that each field in `json` fits the component with a name. It loads none of the assets that they name.
pub(crate) fn check(
    name: &str,
    json: &str,
    registry: &TypeRegistry,
    names: AssetNames,
) -> Result<(), String> {
    let registration = component_named(registry, name)?;
    let value: Value = serde_json::from_str(json).map_err(|error| error.to_string())?;
    let mut names = AssetNames { loads: false, ..names };
    let fields = TypedReflectDeserializer::with_processor(registration, registry, &mut names)
        .deserialize(value);
    fields.map(drop).map_err(|error| error.to_string())
}

/// A component from its JSON, or why that does not fit its type.
fn read(
    json: &str,
    registration: &TypeRegistration,
    registry: &TypeRegistry,
    names: &mut AssetNames,
) -> Result<Box<dyn Reflect>, String> {
    let value: Value = serde_json::from_str(json).map_err(|error| error.to_string())?;
    if let Some(info) = fields_of(registration)
        && let Some(fields) = value.as_object()
        && let Some(field) = fields.keys().find(|field| info.field(field).is_none())
    {
        let hint = closest_word(field, info.field_names().iter().copied())
            .map_or(String::new(), |word| format!("; did you mean `{word}`?"));
        return Err(format!("it has no field `{field}`{hint}"));
    }
    let partial = TypedReflectDeserializer::with_processor(registration, registry, names)
        .deserialize(value)
        .map_err(|error| error.to_string())?;
    let whole =
        registration.data::<ReflectFromReflect>().and_then(|from| from.from_reflect(&*partial));
    whole.ok_or_else(|| "it needs every field, or else `#[reflect(Default)]`".into())
}
